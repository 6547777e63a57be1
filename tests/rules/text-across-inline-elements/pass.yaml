url: ${BASE_URL}/index.html
name: Text runs on across inline elements
steps:
  - tap: Add to cart
  - tap: Checkout
  - tap: $19.99
  - tap: Free delivery
  - tap: Pay later
  - tap: Gift wrap
  - tap: Hello Ada again
  - assertVisible: { text: Your parcel is not insured, exact: true }
  - assertNotVisible: Your parcel is insured
  - assertNotVisible: Pay much later
  - assertNotVisible: "1234"
  - assertVisible: $24.95
  - assertText: { id: log, equals: "got: words letters price break hidden-word contents slot" }
