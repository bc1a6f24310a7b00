FORMS = {"int": [f"{part}({{date}})" for part in ("year", "quarter", "month", "day")]}
