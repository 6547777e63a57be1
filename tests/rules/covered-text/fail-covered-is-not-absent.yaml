# fails with: Order placed
url: ${BASE_URL}/index.html
name: Covered text is not absent either
steps:
  - assertVisible: Checkout
  - assertNotVisible: { text: Order placed, timeout: 600ms }
