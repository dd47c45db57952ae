"""Opening a page of ours in the browser."""

from pathlib import Path


def opened(page, file="r.html"):
    """The page's headings, once it is seen to load alone, quietly, and to fit a phone."""
    problems, address = [], Path(file).resolve().as_uri()
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error))
    page.on("request", lambda request: request.url.startswith((address, "data:")) or problems.append(request.url))
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(address)
    assert problems == []
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    return page.locator("h1, h2, h3").all_inner_texts()
