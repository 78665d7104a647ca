"""Signs up at the example shop, whose address is in SHOP_URL. Run it under "latchkey run --inbox"."""

import html
import os
import re
from collections.abc import Callable

import requests


def test_sign_up(latchkey: Callable[..., str]) -> None:
    shop, browser = os.environ["SHOP_URL"], requests.Session()
    email = latchkey("mail", "address")
    password = os.environ["LATCHKEY_SECRET_PASSWORD"]
    browser.post(f"{shop}/signup", {"email": email, "password": password})

    page = browser.get(latchkey("mail", "wait", "--to", email, "--link"))
    key = html.unescape(re.findall(r'"(otpauth://[^"]+)', page.text)[0])
    page = browser.post(page.url, {"code": latchkey("totp", "-", stdin=key)})
    assert page.url == f"{shop}/login"
