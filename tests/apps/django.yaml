name: Add and delete a group
url: ${BASE_URL}/admin/
interruptions:
  - when: We use cookies
    do:
      - tap: Accept all
steps:
  - fill: { label: "Username:", value: ada }
  - fill: { label: "Password:", value: "${PASSWORD}" }
  - tap: Log in
  - tap: Groups
  - tap: Add group
  - fill: { label: "Name:", value: Editors }
  - tap: Save
  - tap: { role: link, text: Editors, within: { role: table } }
  - tap: Delete
  - tap: Yes, I'm sure
  - assertVisible: was deleted successfully
