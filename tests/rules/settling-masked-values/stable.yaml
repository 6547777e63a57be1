url: ${BASE_URL}/index.html
name: Masked values are left out wherever they are
mask:
  - id: reference
  - css: .seat
  - id: gate
  - id: queue
  - id: serial
steps:
  - tap: Book
  - assertVisible: Seats
  - screenshot: top
  - tap: Print
  - screenshot: scrolled
