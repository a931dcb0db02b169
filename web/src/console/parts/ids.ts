/** The forms of other platforms' ids, by which an owner names someone or somewhere that has not spoken yet. */

const AT_SLACK = "(?=.*\\d|.{8})[A-Z\\d]{2,30}";

/** A platform's name in front is dropped, since People shows an identity with it. */
const idOfForm = (form: string) => (text: string) => text.match(`^(?:(?:slack|telegram|discord):)?(${form})$`)?.[1];

export const personIdIn = idOfForm(`[UW]${AT_SLACK}|(?:chat-)?[1-9]\\d{0,19}`);

export const roomIdIn = idOfForm(`[CDG]${AT_SLACK}|-?[1-9]\\d{0,19}`);

export const roleIdIn = idOfForm("[1-9]\\d{0,19}");

export const roomKeyIn = (text: string) => text.match(/^(?:slack|telegram|discord):[\w@.-]+(?::[\w.-]+){1,2}$/)?.[0];
