"""Have django-allauth send each mail that it has a template for, in each of its languages.

Usage: python3 allauth_mails.py SMTP_HOST:PORT SEED

Every mail has a random user, and a site with a random port. For each, a line of JSON
gives the recipient, and the code or link that allauth put in.
"""

import itertools
import json
import random
import sys
from pathlib import Path

import allauth
import django
from django.conf import settings
from django.http import HttpRequest
from django.test import RequestFactory
from django.urls import URLResolver, include, path, reverse
from django.utils import timezone, translation

ALLAUTH = Path(allauth.__file__).parent
BROWSER = "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0"

urlpatterns: list[URLResolver] = []


def configure(smtp: str) -> None:
    """Set Django up with the parts of allauth that send mail."""
    smtp_host, _, smtp_port = smtp.rpartition(":")
    settings.configure(
        SECRET_KEY="not secret",
        ALLOWED_HOSTS=["*"],
        ROOT_URLCONF=__name__,
        INSTALLED_APPS=[
            "django.contrib.auth",
            "django.contrib.contenttypes",
            "allauth",
            "allauth.account",
        ],
        MIDDLEWARE=["allauth.account.middleware.AccountMiddleware"],
        TEMPLATES=[
            {
                "BACKEND": "django.template.backends.django.DjangoTemplates",
                "APP_DIRS": True,
            }
        ],
        EMAIL_HOST=smtp_host,
        EMAIL_PORT=int(smtp_port),
    )
    django.setup()


def user_name() -> str:
    """Draw a name of one of the kinds that tests make up."""
    kind = random.choice(["qa{}tester", "patlee{}", "Kim{}", "user_{:x}", "e2e-{:x}"])
    return kind.format(random.randrange(10 ** random.randint(1, 8)))


def send(template: str, request: HttpRequest, name: str, to: str) -> dict[str, str]:
    """Send one mail with the values that allauth's views give it, and return its answers."""
    from allauth.account.adapter import get_adapter
    from allauth.account.models import EmailAddress, EmailConfirmationHMAC
    from allauth.account.utils import user_pk_to_url_str
    from django.contrib.auth.models import User
    from django.contrib.auth.tokens import default_token_generator

    adapter = get_adapter()
    user = User(pk=random.randrange(1, 10**6), username=name, email=to)
    context = {
        "user": user,
        "username": name,
        "from_email": f"{name}@old.example",
        "to_email": to,
        "deleted_email": f"{name}@old.example",
        "provider": "GitLab",
        "ip": f"203.0.113.{random.randrange(256)}",
        "user_agent": BROWSER,
        "timestamp": timezone.now(),
        "signup_url": request.build_absolute_uri(reverse("account_signup")),
        "password_reset_url": request.build_absolute_uri(
            reverse("account_reset_password")
        ),
    }
    code = link = ""
    if template.endswith("login_code"):
        code = adapter.generate_login_code()
    elif template.endswith("password_reset_code"):
        code = adapter.generate_password_reset_code()
    elif template.endswith("password_reset_key"):
        key = f"{user_pk_to_url_str(user)}-{default_token_generator.make_token(user)}"
        link = context["password_reset_url"] = adapter.get_reset_password_from_key_url(
            key
        )
    elif "email_confirmation" in template and random.choice([True, False]):
        code = adapter.generate_email_verification_code()
    elif "email_confirmation" in template:
        confirmation = EmailConfirmationHMAC(EmailAddress(pk=user.pk))
        link = context["activate_url"] = adapter.get_email_confirmation_url(
            request, confirmation
        )
    adapter.send_mail(template, to, context | {"code": code})
    return {"code": code, "link": link}


def main() -> None:
    """Send all the mails."""
    configure(smtp=sys.argv[1])
    random.seed(sys.argv[2])
    urlpatterns.append(path("accounts/", include("allauth.account.urls")))
    from allauth.core.context import request_context

    languages = sorted({"en", *(p.name for p in ALLAUTH.glob("locale/*"))})
    templates = sorted(
        p.relative_to(ALLAUTH / "templates").as_posix().removesuffix("_subject.txt")
        for p in ALLAUTH.glob("templates/*/email/*_subject.txt")
    )
    for n, (language, template) in enumerate(itertools.product(languages, templates)):
        host = random.choice(["localhost", "127.0.0.1", "web", "app2.kite.example"])
        request = RequestFactory(
            HTTP_HOST=f"{host}:{random.randrange(1024, 65536)}"
        ).get("/")
        name = user_name()
        to = f"{random.choice([name, 'qa'])}+{n}@mail.example"
        with (
            translation.override(translation.to_language(language)),
            request_context(request),
        ):
            answers = send(template, request, name, to)
        print(json.dumps({"name": f"{template} in {language}", "to": to, **answers}))


if __name__ == "__main__":
    main()
