# fails with: Drawer note
url: ${BASE_URL}/index.html
name: Text in a shut drawer is not visible
steps:
  - assertVisible: Profile
  - assertVisible: { text: Drawer note, timeout: 600ms }
