url: ${BASE_URL}/index.html
name: Taking pictures leaves a hover menu open
steps:
  - hover: Products
  - screenshot: hovered
  - assertVisible: Lamps
  - screenshot: still-hovered
  - tap: Lamps
  - tap: Account
  - screenshot: tapped
  - assertVisible: Sign out
  - tap: Sign out
  - assertText: { id: log, equals: "got: lamps sign-out" }
