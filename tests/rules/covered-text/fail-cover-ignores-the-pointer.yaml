# fails with: Payment taken
url: ${BASE_URL}/index.html
name: A cover that lets clicks through still hides text
steps:
  - assertVisible: Checkout
  - assertVisible: { text: Payment taken, timeout: 600ms }
