url: ${BASE_URL}/index.html
name: Spaces, quotes, normal forms and CSS case make no difference
steps:
  - tap: Buy now
  - tap: 1 250 kr
  - tap: Tanaka Yui
  - tap: "Read\u00a0more"
  - tap: Two gaps here
  - tap: Don't ask
  - tap: "It\u2019s fine"
  - tap: Delete "Notes"
  - tap: "Caf\u00e9"
  - tap: "Cre\u0300me"
  - tap: "\ud55c"
  - tap: { text: Sign up, exact: true }
  - tap: { text: SIGN UP, exact: true }
  # A partial match keeps its case, so these hold only if both forms are known.
  - tap: All Orders
  - tap: all orders
  - assertVisible: Limited offer
  - assertVisible: LIMITED OFFER
  - assertNotVisible: Buynow
  - assertText: { id: log, equals: "got: nbsp narrow wide plain runs curly straight double decomposed composed hangul upper upper capital capital" }
