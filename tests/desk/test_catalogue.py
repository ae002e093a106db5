from playwright.sync_api import expect


def test_the_catalogue_is_filtered_once_there_is_something_to_filter_by(librarian, library):
    page, rows = librarian.page, librarian.rows
    librarian.go_to("Catalogue")
    expect(rows).to_have_count(4)
    expect(page.locator(".filters select, .filters [type=checkbox]")).to_have_count(0)

    for title, barcode in [("Emma on Film", "D1"), ("Heidi on Film", "D2")]:
        library.change("books", title=title, format="dvd", barcodes=[barcode])
    film = library.change("books", title="Kim on Film", format="dvd", barcodes=[])
    library.change(f"books/{film['id']}/copies", location="Attic")
    library.change("loans", card="C1", barcode="D2")
    page.reload()
    page.get_by_label("Format").select_option("dvd")
    expect(rows).to_have_count(3)
    librarian.click(page.get_by_label("On the shelf"))
    expect(rows).to_have_count(2)
    page.get_by_label("Location").select_option("Attic")
    expect(rows).to_have_count(1)

    librarian.go_to("Kim on Film")
    page.go_back()
    expect(page.get_by_label("On the shelf")).to_be_checked()
    page.get_by_label("Format").select_option("book")
    expect(page.get_by_text("No book matches these filters.")).to_be_visible()
