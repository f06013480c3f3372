"""The page for a reader who has to sign."""

from sklearn_pacbayes import certify_predictions


def test_the_page_has_the_title_and_the_verdict():
    certificate = certify_predictions([0, 1] * 100, [0, 1] * 95 + [1, 0] * 5)
    page = certificate.to_html(title="R&D", verdict=certificate.check("error <= 0.1"))
    assert "<title>R&amp;D</title>" in page
    assert "Every requirement is met" in page
