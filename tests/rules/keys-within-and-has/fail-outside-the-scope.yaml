# fails with: Remove
url: ${BASE_URL}/index.html
name: A row without the button does not borrow one from its neighbour
steps:
  - assertVisible: Basket
  - tap: { text: Remove, within: { role: row, text: Saucer }, timeout: 600ms }
