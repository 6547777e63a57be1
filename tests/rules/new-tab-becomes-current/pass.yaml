url: ${BASE_URL}/index.html
name: A new tab becomes the current one
steps:
  - tap: Invoice
  # The first tab has a Confirm button as well.
  - tap: Confirm
  - assertText: { id: out, equals: Confirmed by link }
  - assertNotVisible: Orders
  - closeTab
  - tap: Receipt
  - tap: Confirm
  - assertText: { id: out, equals: Confirmed by script }
  - closeTab
  - tap: Confirm
  - assertText: { id: log, equals: "got: first-tab" }
