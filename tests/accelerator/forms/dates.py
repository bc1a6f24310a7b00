PARTS = ("year", "quarter", "month", "day", "dayofweek", "weekday", "dayofyear", "weekofyear", "unix_date")

FORMS = {
    "int": [
        *(f"{part}({{date}})" for part in PARTS),
        *("hour({timestamp})", "minute({ntz})", "second({timestamp})", "extract(YEAROFWEEK FROM {date})"),
        *("datediff({date}, {date})", "CAST({date} - {date} AS int)", "CAST({timestamp} AS int)"),
        *("extract(DAY FROM {ntz} - {ntz})", "extract(YEAR FROM make_ym_interval({smallint}, {int}))"),
    ],
    "tinyint": [
        *(f"extract({unit} FROM {{timestamp}} - {{timestamp}})" for unit in ("HOUR", "MINUTE")),
        "extract(MONTH FROM {int} * INTERVAL 5 MONTHS)",
    ],
    "bigint": [
        *(f"unix_{unit}({{timestamp}})" for unit in ("seconds", "millis", "micros", "timestamp")),
        *("unix_timestamp({date})", "unix_timestamp({ntz})", "to_unix_timestamp({string}, 'yyyy-M-d')"),
        *(f"timestampdiff({unit}, {{timestamp}}, {{timestamp}})" for unit in ("SECOND", "DAY", "MONTH", "YEAR")),
        *("CAST({timestamp} AS bigint)", "CAST(abs({timestamp} - {timestamp}) AS bigint)"),
        "CAST(CAST({ntz} - {ntz} AS INTERVAL HOUR) + CAST({int} AS INTERVAL MINUTE) AS bigint)",
        "CAST(make_dt_interval({int}, {int}, {int}, 1.5) - INTERVAL 1 HOUR AS bigint)",
    ],
    "float": ["CAST({timestamp} AS float)"],
    "double": [
        *("months_between({date}, {date})", "months_between({timestamp}, {timestamp}, {boolean})"),
        "CAST({timestamp} AS double)",
    ],
    "decimal": ["date_part('SECOND', {timestamp})", "extract(SECOND FROM {ntz} - {ntz})"],
    "boolean": ["{timestamp} - {timestamp} > INTERVAL 36 HOURS", "{date} < {timestamp}"],
    "string": [
        *(f"CAST({{{name}}} AS string)" for name in ("date", "timestamp", "ntz")),
        *("dayname({date})", "monthname({date})", "from_unixtime({bigint})", "date_format({date}, 'E, d MMM yy')"),
        "date_format({timestamp}, \"EEEE MMMM D DDD M/dd/yyyy 'at' h hh H:m:s.SSS SSSSSS a 100% 日\")",
    ],
    "date": [
        *("date_add({date}, {int})", "date_sub({date}, {tinyint})", "add_months({date}, {int})", "last_day({date})"),
        *("{date} - INTERVAL 90 DAYS", "{date} + INTERVAL 1 YEAR", "next_day({date}, 'Tue')"),
        *(f"trunc({{date}}, '{level}')" for level in ("week", "MM", "quarter", "year")),
        *("make_date({int}, {tinyint}, {tinyint})", "date_from_unix_date({int})"),
        *(f"CAST({{{name}}} AS date)" for name in ("timestamp", "ntz", "string")),
        *("try_cast({string} AS date)", "to_date({string}, 'yyyy-MM-dd')"),
    ],
    "timestamp": [
        *(f"CAST({{{name}}} AS timestamp)" for name in ("date", "ntz", "string", "bigint", "double", "money")),
        *(f"date_trunc('{level}', {{timestamp}})" for level in ("millisecond", "hour", "day", "week", "month")),
        *(f"timestamp_{unit}({{bigint}})" for unit in ("seconds", "millis", "micros")),
        *("timestamp_seconds({double})", "timestampadd(QUARTER, {int}, {timestamp})", "{date} + INTERVAL 90 MINUTES"),
        *("{timestamp} - INTERVAL 1 MONTH", "{timestamp} - {int} * INTERVAL 1 HOUR"),
        *("try_to_timestamp({string})", "try_to_timestamp({string}, 'yyyy-MM-dd HH:mm:ss.SSS')"),
        *("to_timestamp({date}, 'yyyy')", "from_utc_timestamp({timestamp}, '+05:30')"),
        "to_utc_timestamp({timestamp}, 'GMT-8')",
    ],
    "ntz": [
        *(f"CAST({{{name}}} AS timestamp_ntz)" for name in ("date", "timestamp", "string")),
        *("timestampadd(HOUR, {bigint}, {ntz})", "{ntz} + INTERVAL '1-2' YEAR TO MONTH"),
        *("to_timestamp_ntz({string}, 'yyyy-MM-dd')", "convert_timezone('-03:00', 'UTC', {ntz})"),
    ],
}
