# fails with: Please hold
url: ${BASE_URL}/index.html
name: Text under an opaque cover is not visible
steps:
  - assertVisible: Checkout
  - assertVisible: { text: Order placed, timeout: 600ms }
