# fails with: Place your order
url: ${BASE_URL}/index.html
name: A miss names the nearest candidate and does not tap it
steps:
  - assertVisible: Review
  - tap: { text: Place order, timeout: 600ms }
