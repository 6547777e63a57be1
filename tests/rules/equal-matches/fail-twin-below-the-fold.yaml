# fails with: Invite
url: ${BASE_URL}/index.html
name: Being in the viewport does not break a tie
steps:
  - assertVisible: Members
  - tap: { text: Invite, timeout: 600ms }
