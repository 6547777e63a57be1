# fails with: $24.95
url: ${BASE_URL}/index.html
name: Markup inside a price does not make two numbers of it
steps:
  - assertVisible: Offers
  - assertVisible: { text: $24, timeout: 600ms }
