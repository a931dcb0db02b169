# Slack's Web API. Sources:
# - slack-ruby/slack-api-ref, docs.slack.dev/methods/<method>.json, each at one of the commits 0ae4e98, 0e98f2e,
#   14d2f36, 1ff41c0, 339aed4 and c3bb99b: arguments, types and limits.
# - slackapi/python-slack-sdk 3.53.0, slack_sdk/web/client.py: the arguments that are newer than those files.
#   Its slack_sdk/models/blocks/blocks.py has the blocks `plan` and `task_card`.
# - slackapi/node-slack-sdk, @slack/types 3.4.0 (block-kit, chunk, message-metadata) and @slack/web-api 8.8.0
#   (types/request): blocks, chunks, metadata and files.
# - Slack's Block Kit reference: 50 blocks to a message.
# - users.conversations answers `missing_scope` to the type `im` without `im:read`: getsentry/sentry, pull request 18317.
# Of the kinds of block and element, only those listed here pass. No method requires `token`: it travels in a header.

shapes:
  - &string {type: string}
  - &boolean {type: boolean}
  - &integer {type: integer}
  - &object {type: object}
  - &strings {type: array, items: *string}
  - &id {type: string, minLength: 1}
  - &ts {type: string, pattern: '^\d+(\.\d+)?$'}
  - &markdown {type: string, maxLength: 12000}
  - &key {type: string, maxLength: 255}
  - &token {token: *string}
  - &persona {icon_emoji: *string, icon_url: *string, username: *string}

  - &words {type: string, minLength: 1, maxLength: 3000}
  - &texts
    plain_text: {required: [text], properties: {type: {}, text: *words, emoji: *boolean}}
    mrkdwn: {required: [text], properties: {type: {}, text: *words, verbatim: *boolean}}
  - &button
    required: [text]
    properties:
      type: {}
      text:
        required: [type, text]
        properties: {type: {const: plain_text}, text: {<<: *words, maxLength: 75}, emoji: *boolean}
      action_id: *key
      value: {type: string, maxLength: 2000}
      url: {type: string, maxLength: 3000}
      style: {enum: [primary, danger]}
      confirm: *object
      accessibility_label: {type: string, maxLength: 75}
      agent_prompt: {type: string, maxLength: 4000}
      agent_prompt_display: *string
      visible_to_user_ids: *strings
  - &block {type: {}, block_id: *key}
  - &title {type: string, minLength: 1, maxLength: 256}  # a block names no limit, so this is a chunk's
  - &rich_text
    required: [type, elements]
    properties:
      <<: *block
      type: {const: rich_text}
      elements:
        type: array
        items:
          variants:
            rich_text_section:
              required: [elements]
              properties:
                type: {}
                elements: {type: array, items: {variants: {text: {required: [text], properties: {type: {}, text: *id}}}}}
  - &task_card
    required: [task_id, title, status]
    properties:
      <<: *block
      task_id: *id
      title: *title
      status: {enum: [pending, in_progress, complete, error]}
      details: *rich_text
      output: *rich_text
      sources: {type: array, items: *object}
      icon: *object
  - &blocks
    type: array
    maxItems: 50
    items:
      variants:
        section:
          anyOf: [{required: [text]}, {required: [fields]}]
          properties:
            <<: *block
            text: {variants: *texts}
            fields: {type: array, maxItems: 10, items: {variants: *texts}}
            accessory: {variants: {button: *button}}
            expand: *boolean
        actions:
          required: [elements]
          properties: {<<: *block, elements: {type: array, maxItems: 25, items: {variants: {button: *button}}}}
        context:
          required: [elements]
          properties: {<<: *block, elements: {type: array, maxItems: 10, items: {variants: *texts}}}
        markdown: {required: [text], properties: {<<: *block, text: *markdown}}
        divider: {properties: *block}
        plan:
          required: [title]
          properties: {<<: *block, title: *title, tasks: {type: array, maxItems: 50, items: {variants: {task_card: *task_card}}}}
  - &chunks
    type: array
    items:
      variants:
        markdown_text: {required: [text], properties: {type: {}, text: *string}}
        blocks: {required: [blocks], properties: {type: {}, blocks: *blocks}}
        plan_update: {required: [title], properties: {type: {}, title: *string}}
        task_update:
          required: [id, title, status]
          properties:
            type: {}
            id: *string
            title: *string
            status: {enum: [pending, in_progress, complete, error]}
            hide_title: *boolean
            icon: *object
            details: *string
            output: *string
            sources: {type: array, items: *object}
  - &metadata  # an empty one removes a message's metadata
    properties: {event_type: *string, event_payload: *object}
    dependentRequired: {event_type: [event_payload], event_payload: [event_type]}

  - &message
    <<: *token
    channel: *id
    text: {type: string, maxLength: 40000}  # Slack cuts off the rest
    markdown_text: *markdown
    blocks: *blocks
    attachments: {type: array, maxItems: 100, items: *object}
    metadata: *metadata
    as_user: *boolean
    link_names: *boolean
    parse: *string
  - &markdown_alone {markdown_text: {not: {anyOf: [{required: [text]}, {required: [blocks]}]}}}
  - &history
    <<: *token
    channel: *id
    cursor: *string
    include_all_metadata: *boolean
    inclusive: *boolean
    latest: *ts
    oldest: *ts

operations:
  auth.test:
    properties: *token
  auth.revoke:
    properties: {<<: *token, test: *boolean}
  apps.connections.open:
    properties: *token
  oauth.v2.access:  # the client's id and secret may travel in a header
    properties:
      client_id: *string
      client_secret: *string
      code: *string
      code_verifier: *string
      redirect_uri: *string
      grant_type: *string
      refresh_token: *string
      assertion: *string

  usergroups.list:
    properties:
      <<: *token
      include_count: *boolean
      include_disabled: *boolean
      include_users: *boolean
      team_id: *string
  users.info:
    required: [user]
    properties: {<<: *token, user: *id, include_locale: *boolean}
  users.list:
    properties: {<<: *token, cursor: *string, include_locale: *boolean, limit: {type: integer, maximum: 1000}, team_id: *id}
  users.conversations:
    properties:
      <<: *token
      cursor: *string
      exclude_archived: *boolean
      exclude_muted: *boolean
      limit: {type: integer, minimum: 1, maximum: 999}
      team_id: *id
      types: {type: string, pattern: '^((public_channel|private_channel|mpim|im)(,|$))+$'}
      user: *id

  chat.postMessage:
    required: [channel]
    dependentSchemas: *markdown_alone
    properties:
      <<: [*message, *persona]
      thread_ts: *ts
      reply_broadcast: *boolean
      mrkdwn: *boolean
      unfurl_links: *boolean
      unfurl_media: *boolean
      unfurl_app_links: *boolean
      container_id: *string
      current_draft_last_updated_ts: *string
  chat.postEphemeral:
    required: [channel, user]
    dependentSchemas: *markdown_alone
    properties: {<<: [*message, *persona], user: *id, thread_ts: *ts}
  chat.update:
    required: [channel, ts]
    dependentSchemas: *markdown_alone
    properties:
      <<: *message
      ts: *ts
      text: {type: string, maxLength: 4000}
      reply_broadcast: *boolean
      file_ids: {type: [array, string], items: *string}
      unfurled_attachments: {type: array, items: *object}
  chat.delete:
    required: [channel, ts]
    properties: {<<: *token, channel: *id, ts: *ts, as_user: *boolean}
  chat.startStream:
    required: [channel, thread_ts]
    if: {patternProperties: {^channel$: {pattern: ^D}}}  # a direct chat
    else: {required: [recipient_user_id, recipient_team_id]}
    properties:
      <<: [*token, *persona]
      channel: *id
      thread_ts: *ts
      markdown_text: *markdown
      chunks: *chunks
      recipient_user_id: *id
      recipient_team_id: *id
      task_display_mode: *string
  chat.appendStream:
    required: [channel, ts]
    anyOf: [{required: [markdown_text]}, {required: [chunks]}]
    properties: {<<: *token, channel: *id, ts: *ts, markdown_text: *markdown, chunks: *chunks}
  chat.stopStream:
    required: [channel, ts]
    properties:
      <<: *token
      channel: *id
      ts: *ts
      markdown_text: *markdown
      chunks: *chunks
      blocks: *blocks
      metadata: *metadata
      session_status: *string
  assistant.threads.setStatus:
    required: [channel_id, thread_ts, status]
    properties: {<<: [*token, *persona], channel_id: *id, thread_ts: *ts, status: *string, loading_messages: *strings}

  conversations.info:
    required: [channel]
    properties: {<<: *token, channel: *id, include_locale: *boolean, include_num_members: *boolean}
  conversations.open:
    properties: {<<: *token, channel: *id, users: *id, return_im: *boolean, prevent_creation: *boolean}
  conversations.members:
    required: [channel]
    properties: {<<: *token, channel: *id, cursor: *string, limit: {type: integer, minimum: 1, maximum: 1000}}
  conversations.replies:
    required: [channel, ts]
    properties: {<<: *history, ts: *ts, limit: {type: integer, minimum: 1, maximum: 1000}}
  conversations.history:
    required: [channel]
    properties: {<<: *history, limit: {type: integer, maximum: 999}}
  conversations.create:
    required: [name]
    properties: {<<: *token, name: *id, is_private: *boolean, team_id: *id}
  conversations.invite:
    required: [channel, users]
    properties: {<<: *token, channel: *id, users: {type: string, pattern: '^[^,]+(,[^,]+){0,99}$'}, force: *boolean}
  conversations.archive:
    required: [channel]
    properties: {<<: *token, channel: *id}

  reactions.add:
    required: [channel, timestamp, name]
    properties: {<<: *token, channel: *id, timestamp: *ts, name: *id}
  reactions.remove:
    required: [name]
    anyOf: [{required: [channel, timestamp]}, {required: [file]}, {required: [file_comment]}]
    properties: {<<: *token, channel: *id, timestamp: *ts, name: *id, file: *id, file_comment: *id}

  files.info:
    required: [file]
    properties: {<<: *token, file: *id, count: *integer, cursor: *string, limit: *integer, page: *integer}
  files.getUploadURLExternal:
    required: [filename, length]
    properties:
      <<: *token
      filename: *string
      length: {type: integer, minimum: 1}
      alt_txt: {type: string, maxLength: 1000}
      snippet_type: *string
  files.completeUploadExternal:
    required: [files]
    properties:
      <<: [*token, *persona]
      files:
        type: array
        minItems: 1
        items: {required: [id], properties: {id: *id, title: *string, highlight_type: *string}}
      channel_id: *id
      channels: *string
      thread_ts: *ts
      initial_comment: *string
      blocks: *blocks
