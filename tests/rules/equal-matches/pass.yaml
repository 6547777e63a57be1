url: ${BASE_URL}/index.html
name: Of equals, the one that can take the action wins
steps:
  - tap: Sign in
  - tap: Next
  - fill: { text: Search, value: ada }
  - assertText: { id: query, equals: ada }
  - check: Terms
  - select: { text: Team, option: Blue }
  - tap: Delete
  - assertVisible: Are you sure?
  - tap: Delete
  - assertVisible: Invite
  - assertText: { id: log, equals: "got: button enabled checkbox blue opener in-dialog" }
