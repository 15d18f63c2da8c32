"""What the tests in a browser share."""

PHONE = {"viewport": {"width": 390, "height": 760}, "has_touch": True, "is_mobile": True}


def tap(locator):
    """A stock Firefox cannot be sent touches, so there it is a click."""
    if locator.page.context.browser.browser_type.name == "chromium":
        locator.tap()
    else:
        locator.click()
