# The manifest in the package that `threadcrew connect teams` writes. `package.py` adds the ids, name and addresses.
# It leaves out supportsTargetedMessages, since the answer to such a private request would be posted for everyone.
$schema: https://developer.microsoft.com/json-schemas/teams/v1.29/MicrosoftTeams.schema.json
manifestVersion: "1.29"
description:
  short: A crew of AI agents
  full: Mention the app or write to it, and a crew of AI agents answers. Say "help" to learn more.
icons: {color: color.png, outline: outline.png}
accentColor: "#4F52D9"
supportsChannelFeatures: tier1 # Teams refuses a package for teams without it
bots:
  - scopes: [personal, team, groupChat]
    supportsFiles: true
    isNotificationOnly: false
authorization:
  permissions:
    resourceSpecific: # without these, only mentions arrive
      - {type: Application, name: ChannelMessage.Read.Group}
      - {type: Application, name: ChatMessage.Read.Chat}
