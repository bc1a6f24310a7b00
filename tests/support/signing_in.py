"""Writes a signed-in session straight into a home's database, since a shell would take a second to load Django."""

import secrets
import sqlite3
from contextlib import closing
from functools import cache

import psycopg
from django.contrib.auth.hashers import PBKDF2PasswordHasher, is_password_usable
from django.core.signing import TimestampSigner
from django.utils.crypto import salted_hmac

PASSWORD = "correct horse battery"
BACKEND = "django.contrib.auth.backends.ModelBackend"
PASSWORD_SALT = "django.contrib.auth.models.AbstractBaseUser.get_session_auth_hash"
SESSION_SALT = "django.contrib.sessions.SessionStore"

ADD_USER = """
    INSERT INTO auth_user
        (username, password, first_name, last_name, email, is_active, is_staff, is_superuser, date_joined)
    VALUES (?, '', '', '', '', TRUE, FALSE, FALSE, CURRENT_TIMESTAMP) ON CONFLICT (username) DO NOTHING
"""
FIND_USER = "SELECT id, password FROM auth_user WHERE username = ?"
NOTE_SIGN_IN = "UPDATE auth_user SET password = ?, last_login = CURRENT_TIMESTAMP WHERE id = ?"
ADD_SESSION = "INSERT INTO django_session (session_key, session_data, expire_date) VALUES (?, ?, '2999-01-01 00:00:00')"


@cache
def password_hash():
    hasher = PBKDF2PasswordHasher()
    return hasher.encode(PASSWORD, hasher.salt())


def new_session(username, secret, database_url, database_file):
    """Returns the session's key. The user is created if need be, and gets PASSWORD if they have no password."""
    key, new_password = secrets.token_hex(16), password_hash()
    database = psycopg.connect(database_url) if database_url else sqlite3.connect(database_file, timeout=60)

    def execute(sql, *values):
        return database.execute(sql.replace("?", "%s") if database_url else sql, values)

    with closing(database), database:
        execute(ADD_USER, username)
        id, password = execute(FIND_USER, username).fetchone()
        if not password or not is_password_usable(password):
            password = new_password
        execute(NOTE_SIGN_IN, password, id)
        proof = salted_hmac(PASSWORD_SALT, password, secret, algorithm="sha256").hexdigest()
        session = {"_auth_user_id": str(id), "_auth_user_backend": BACKEND, "_auth_user_hash": proof}
        execute(ADD_SESSION, key, TimestampSigner(key=secret, salt=SESSION_SALT, fallback_keys=[]).sign_object(session))
    return key
