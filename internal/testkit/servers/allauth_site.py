"""A site made of django-allauth's own pages and mails, on a free port of loopback.

Usage: python3 allauth_site.py DATABASE SMTP_HOST:PORT

It prints its address when it is ready, and ends when its standard input is closed.
"""

import secrets
import sys
import threading

import django
from django.conf import settings
from django.core.management import call_command
from django.core.servers.basehttp import ThreadedWSGIServer, WSGIRequestHandler
from django.core.wsgi import get_wsgi_application
from django.http import HttpRequest, HttpResponse
from django.urls import URLPattern, URLResolver, include, path

urlpatterns: list[URLPattern | URLResolver] = []


def configure(database: str, smtp: str) -> None:
    """Set Django up as allauth's quickstart does, with every way in turned on."""
    smtp_host, _, smtp_port = smtp.rpartition(":")
    settings.configure(
        SECRET_KEY=secrets.token_hex(),
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF=__name__,
        DATABASES={
            "default": {"ENGINE": "django.db.backends.sqlite3", "NAME": database}
        },
        INSTALLED_APPS=[
            "django.contrib.auth",
            "django.contrib.contenttypes",
            "django.contrib.humanize",
            "django.contrib.messages",
            "django.contrib.sessions",
            "allauth",
            "allauth.account",
            "allauth.mfa",
        ],
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.middleware.csrf.CsrfViewMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
            "django.contrib.messages.middleware.MessageMiddleware",
            "allauth.account.middleware.AccountMiddleware",
        ],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
                "OPTIONS": {
                    "context_processors": [
                        "django.template.context_processors.request",
                        "django.contrib.auth.context_processors.auth",
                        "django.contrib.messages.context_processors.messages",
                    ]
                },
            }
        ],
        STATIC_URL="/static/",
        AUTHENTICATION_BACKENDS=["allauth.account.auth_backends.AuthenticationBackend"],
        PASSWORD_HASHERS=["django.contrib.auth.hashers.MD5PasswordHasher"],  # quick
        EMAIL_HOST=smtp_host,
        EMAIL_PORT=int(smtp_port),
        LOGIN_REDIRECT_URL="/",
        ACCOUNT_LOGIN_METHODS={"email"},
        ACCOUNT_SIGNUP_FIELDS=["email*", "password1*", "password2*"],
        ACCOUNT_EMAIL_VERIFICATION="mandatory",
        ACCOUNT_LOGIN_BY_CODE_ENABLED=True,
        MFA_TOTP_TOLERANCE=4,  # on a loaded machine, a code can be slow to arrive
    )
    django.setup()


def home(request: HttpRequest) -> HttpResponse:
    """Say who is signed in, and by which means."""
    records = request.session.get("account_authentication_methods", [])
    means = " and ".join(record["method"] for record in records)
    email = getattr(request.user, "email", "")
    text = f"Signed in as {email} by {means}." if email else "Nobody is signed in."
    return HttpResponse(text, content_type="text/plain")


def main() -> None:
    """Serve until standard input is closed."""
    configure(database=sys.argv[1], smtp=sys.argv[2])
    urlpatterns.extend([path("", home), path("accounts/", include("allauth.urls"))])
    call_command("migrate", verbosity=0)

    server = ThreadedWSGIServer(("127.0.0.1", 0), WSGIRequestHandler)
    server.set_app(get_wsgi_application())
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    sys.stdin.read()


if __name__ == "__main__":
    main()
