/** The external platforms and the forms of their ids, which an owner types for a person or room not yet seen. */

export const EXTERNAL = {
  slack: { title: "Slack", person: /[UW](?=.*\d|.{8})[A-Z\d]{2,30}/, room: /[CDG](?=.*\d|.{8})[A-Z\d]{2,30}/ },
  feishu: { title: "Feishu", person: /ou_[\da-z]{1,64}/, room: /oc_[\da-z]{1,64}/ },
  telegram: { title: "Telegram", person: /(?:chat-)?[1-9]\d{0,19}/, room: /-?[1-9]\d{0,19}/ },
  discord: { title: "Discord", person: /[1-9]\d{0,19}/, room: /[1-9]\d{0,19}/ },
};

/** A pattern for the name of any of them. */
export const ANY_EXTERNAL = Object.keys(EXTERNAL).join("|");

/** A platform's name in front is dropped, since People shows an identity with it. */
const idOfForm = (form: string) => (text: string) => text.match(`^(?:(?:${ANY_EXTERNAL}):)?(${form})$`)?.[1];

const anyForm = (kind: "person" | "room") => Object.values(EXTERNAL).map((each) => each[kind].source);

export const personIdIn = idOfForm(anyForm("person").join("|"));

export const roomIdIn = idOfForm(anyForm("room").join("|"));

export const roleIdIn = idOfForm("[1-9]\\d{0,19}");

export const roomKeyIn = (text: string) => text.match(`^(?:${ANY_EXTERNAL}):[\\w@.-]+(?::[\\w.-]+){1,2}$`)?.[0];
