url: ${BASE_URL}/index.html
name: A whole match beats another case, which beats a partial match
steps:
  - tap: Save
  - tap: SAVE
  - tap: Log in
  - tap: Export
  - tap: Share
  - tap: Print
  - tap: Publish
  - assertText: { id: log, equals: "got: whole upper case partial name shown-partial below-fold" }
