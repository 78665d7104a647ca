"""Write a mail for each code into a folder.

Usage: filemailer.py django|maildir|mbox FOLDER

Each line of standard input holds codes, and is answered once they are written.
"""

import mailbox
import sys
from collections.abc import Callable
from email.message import EmailMessage
from pathlib import Path


def django_sender(folder: Path) -> Callable[[str], object]:
    """Send over one connection, which makes Django append to one file."""
    from django.conf import settings
    from django.core import mail

    settings.configure(
        EMAIL_BACKEND="django.core.mail.backends.filebased.EmailBackend",
        EMAIL_FILE_PATH=folder,
    )
    connection = mail.get_connection()
    connection.open()

    def send(code: str) -> object:
        text = f"Grüße! Your code is {code}"
        return mail.send_mail(
            "Sign in",
            text,
            "app@example.com",
            [f"user{code}@example.com"],
            connection=connection,
            html_message=f"<p>{text}</p>" if int(code) % 2 else None,
        )

    return send


def compose(code: str) -> EmailMessage:
    """Make a mail without a Date, which package mailbox does not add."""
    message = EmailMessage()
    message["From"] = "app@example.com"
    message["To"] = f"user{code}@example.com"
    message.set_content(f"Hello,\n\nFrom now on your code is {code}\n")
    return message


def mailbox_sender(kind: str, folder: Path) -> Callable[[str], object]:
    if kind == "mbox":
        folder.mkdir(exist_ok=True)
    box = mailbox.mbox(folder / "inbox") if kind == "mbox" else mailbox.Maildir(folder)
    return lambda code: box.add(compose(code))


def main() -> None:
    kind, folder = sys.argv[1], Path(sys.argv[2])
    send = django_sender(folder) if kind == "django" else mailbox_sender(kind, folder)
    for line in sys.stdin:
        for code in line.split():
            send(code)
        print("written", flush=True)


main()
