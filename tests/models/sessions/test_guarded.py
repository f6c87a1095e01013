import pytest

from clickprint.models.sessions.guarded import guard

GUARDED = """account/email account/password/* account/address my-account/edit-address/billing customer/account/editpost
    settings/2fa checkouts/c/*/payment en/checkout account/changepassword.aspx manage/changeemail settings/api-keys/*
    change-email address/new users/*/emails account/payment-methods account/settings/security user/*/edit
    account/phone-number password_change billing account/addresses/* cart/checkout my-account/edit-account"""
OTHERS = """/ account account/orders login cart phones mobile/iphone cards/birthday shipping security wiki/password
    help/account/email blog/checkout tech/password-leak-at-bank products/address-book news/payments c247/* paypal"""


@pytest.mark.parametrize("path", GUARDED.split())
def test_pages_that_change_credentials_addresses_or_payment(path):
    assert guard()("shop.example/" + path)


@pytest.mark.parametrize("path", OTHERS.split())
def test_other_pages(path):
    assert not guard()(f"checkout.example/{path}".rstrip("/"))


@pytest.mark.parametrize(
    ("patterns", "expected"),
    [
        (("/kasse/",), [True, False, False]),
        (("https://Shop.example/*/iban",), [False, True, False]),
        (("other.example/kasse",), [False, False, False]),
        (("default", "/kasse"), [True, False, True]),
        (("none",), [False, False, False]),
    ],
)
def test_the_operators_patterns_replace_them(patterns, expected):
    pages = "shop.example/kasse/*", "shop.example/konto/iban", "shop.example/checkout"
    assert list(map(guard(patterns), pages)) == expected
