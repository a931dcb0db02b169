# Threadcrew's configuration. Every section is optional, and ${NAME} reads an environment variable.
# After a change, `threadcrew apply` brings a running stack up to date.

language: en  # the language of what Threadcrew itself says in a chat: en or zh-CN
# time_zone: UTC  # for an author whose profile or browser gives none, such as Europe/Berlin

# Until there is a model, a built-in demo model answers. Of several, name one "default".
# models:
#   default:
#     provider: openai                       # OpenAI or any server like it; or anthropic, or bedrock
#     name: your-model
#     base_url: http://127.0.0.1:11434/v1    # leave it out for the provider's own
#     api_key: ${OPENAI_API_KEY}
#     reads: [text, image, pdf]              # the kinds of file that it can be given
#     streaming: true                        # false for a server that cannot stream
#     reasoning_effort: low                  # for a model that reasons; leave it out for its own default
#     context_tokens: 32000                  # the size of its context, which sets how much history it gets
#     fallback:                              # the name of another model, for when this one's provider fails
#   transcription:                           # transcribes voice notes and audio
#     provider: openai
#     name: whisper-1
#     api_key: ${OPENAI_API_KEY}
#   embeddings:                              # lets bots search their knowledge by meaning
#     provider: openai
#     name: text-embedding-3-small
#     api_key: ${OPENAI_API_KEY}

# A bot has no tools but those that it lists. `fetch` reads public pages, and needs no section.
# search:
#   provider: brave                          # or tavily; or searxng, with a url
#   api_key: ${SEARCH_API_KEY}

# mcp:
#   tracker:                                 # a remote MCP server
#     url: https://tracker.example.com/mcp
#     api_key: ${TRACKER_API_KEY}
#     read_only: [list_incidents]            # its other tools need an approval for each call

# The concierge gets the requests that name no bot. It answers, hands over to a bot, or has a crew planned.
concierge:
  tools: [fetch]  # it also takes instructions, model, skills and knowledge, like the bots below

# Add your own bots here. "@writer ..." asks one bot. "@researcher @writer @editor ..." runs the three in that order.
bots:
  researcher:
    card: Gathers the facts, figures and open questions on a topic.
    instructions: List what is known and what is uncertain. Never invent a source.
  writer:
    card: Turns notes into clear prose.
    instructions: Write plainly, in short paragraphs, for a reader who is in a hurry.
  editor:
    card: Checks a draft and makes it shorter and clearer.
    instructions: Return the finished text. Keep the meaning, and cut whatever adds nothing.
  # analyst:
  #   card: Looks things up on the web and in our tracker.
  #   tools: [search, fetch, tracker]        # or one tool of a server: tracker.list_incidents
  #   skills: []                             # folders with a SKILL.md, relative to this file
  #   knowledge: []                          # text files, or folders of them, that it can search and cite
  #   memory: true
  #   outside: {discoverable: true, callable: true, peers: [globex]}  # for other deployments: see federation
  # coder:
  #   card: Reads and changes our code.
  #   people: [U012AB3CD]                    # only these people may use it,
  #   roles: [admin]                         # and those with one of these roles. On a host, without both, only owners
  #   rooms: [C012AB3CD]                     # it is only here, until an owner says `bots add coder` elsewhere
  #   host: laptop                           # runs on your own machine: `threadcrew hosts add laptop`

# Owners can always have a bot made by describing it.
# new_bots:
#   roles: [member]                          # who else can; `people` lists ids
#   tools: [search, fetch]                   # what such a bot may be given

# "Go ahead and build this", in reply to a report, has a coding agent on one of these hosts build it.
# builds:
#   hosts: [laptop]                          # its own host.yaml needs the key `builder`
#   roles: [admin]                           # `people`, `roles`, `rooms` and `approvers` are as for a bot

# slack:
#   signing_secret: ${SLACK_SIGNING_SECRET}
#   bot_token: ${SLACK_BOT_TOKEN}
#   app_token: ${SLACK_APP_TOKEN}            # only for Socket Mode, which needs no public address
#   client_id: ${SLACK_CLIENT_ID}            # these two only for `threadcrew install slack`, which adds workspaces
#   client_secret: ${SLACK_CLIENT_SECRET}
#   owners: []                               # user ids that may decide on anyone's task, and on a room's bots
#   allow: []                                # who may ask besides full members: guests, outsiders

# telegram:
#   bot_token: ${TELEGRAM_BOT_TOKEN}
#   webhook_secret: ${TELEGRAM_WEBHOOK_SECRET}
#   polling: false                           # true needs no public address
#   chats: []                                # linked from the start; `threadcrew install telegram` links others
#   owners: []
#   allow: []                                # anonymous

# discord:
#   bot_token: ${DISCORD_BOT_TOKEN}
#   guilds: []                               # linked from the start; `threadcrew install discord` links others
#   owners: []
#   allow: []                                # guests

# feishu:
#   app_id: cli_a1b2c3d4e5f60718
#   app_secret: ${FEISHU_APP_SECRET}
#   long_connection: true                    # without it, give encrypt_key and verification_token, for a webhook
#   api_url: https://open.feishu.cn          # for Lark: https://open.larksuite.com
#   owners: []                               # open ids, as `threadcrew tasks show` gives an author's
#   allow: []                                # outsiders

# teams:
#   app_id: 00001111-aaaa-2222-bbbb-3333cccc4444
#   tenant_id: aaaabbbb-0000-cccc-1111-dddd2222eeee
#   client_secret: ${TEAMS_CLIENT_SECRET}
#   owners: []                               # object ids, as `threadcrew tasks show` gives an author's
#   allow: []                                # guests, outsiders, anonymous

# web:
#   sign_in_from_chat: true                  # a member says `login` to the bot in private, and gets a link
#   sign_in_from_invited: false              # also the members of workspaces and chats that came by invitation
#   oidc:                                    # any OpenID Connect provider; its redirect address is URL/oidc/callback
#     name: Google
#     issuer: https://accounts.google.com
#     client_id: ${OIDC_CLIENT_ID}
#     client_secret: ${OIDC_CLIENT_SECRET}
#     allow: ["@example.com"]                # addresses, domains, or "*" for all whom the provider knows
#     owners: [ann@example.com]

# Other deployments, through a hub: `threadcrew peers invite` there, and `threadcrew peers join` here.
# federation:
#   name: acme                               # what peers call this deployment
#   hub: false                               # true lets it invite others, and relay between them
#   search: {roles: [member]}                # who may search for their bots, besides the owners
#   limits: {monthly_dollars: 10}            # for each peer
#   peers:
#     globex: {monthly_dollars: 50}

# limits:
#   waiting_per_bot: 20
#   waiting_per_author: 2
#   requests_per_author_per_minute: 30
#   reminders_s: [480, 720, 960]             # the pause follows one more interval after the last
#   step_attempts: 3
#   monthly_dollars:                         # the cap, by default 100: owners are warned at 80%, and new work pauses at 100%
#   person_daily_share: 0.25                 # how much of it one person may use in a day

# retention:
#   messages_days:                           # such as 365; without a number, they are kept for good
#   audit_days:
#   files_days: 35
