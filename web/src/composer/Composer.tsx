import { Paperclip, SendHorizontal, X } from "lucide-preact";
import { useEffect, useRef } from "preact/hooks";
import { Tray } from "../files/Tray";
import { attach, lacksFiles } from "../files/uploads";
import { Quote } from "../messages/Quote";
import { BLANK, draftOf, isBlank, revise } from "../state/draft";
import { isShared, type Room, titleOf } from "../state/rooms";
import { sync } from "../sync/live";
import { send } from "../sync/outbox";
import { t } from "../texts/chat";
import { IconButton } from "../ui/Button";
import { isTouch } from "../ui/screen";
import { toast } from "../ui/toasts";
import { botsAnswering } from "./answering";
import { fieldAttributes, Suggestions } from "./Suggestions";
import { isSendKey, TextArea } from "./TextArea";
import { useCompletion } from "./useCompletion";
import "./composer.css";

const LONGEST_MESSAGE = 40_000;

export function Composer({ room }: { room: Room }) {
  const [field, picker] = [useRef<HTMLTextAreaElement>(null), useRef<HTMLInputElement>(null)];
  const [draft, completion] = [draftOf(room.id).value, useCompletion(room, field)];
  const answering = botsAnswering(room, draft);

  useEffect(() => {
    if (draft.quote || !isTouch.value) field.current?.focus();
  }, [draft.quote]);

  function submit() {
    const written = draftOf(room.id).value;
    if (lacksFiles(room.id)) return toast(t.stillUploading);
    if ([...written.text].length > LONGEST_MESSAGE) return toast(t.tooLong(LONGEST_MESSAGE), "error");
    if (isBlank(written)) return;
    send(room, written).then(() => sync(room.id));
    draftOf(room.id).value = BLANK;
    field.current?.focus();
  }

  function onText(text: string) {
    revise(room.id, { text });
    completion.follow();
  }

  function onKey(event: KeyboardEvent) {
    if (completion.take(event)) return event.preventDefault();
    if (event.key === "Escape") revise(room.id, { quote: undefined });
    if (!isSendKey(event)) return;
    event.preventDefault();
    submit();
  }

  /** Office programs copy text together with a picture of it. */
  function onPaste(event: ClipboardEvent) {
    const pasted = event.clipboardData;
    if (!pasted?.files.length || (pasted.types.includes("text/html") && pasted.getData("text/plain"))) return;
    event.preventDefault();
    attach(room.id, pasted.files);
  }

  function onPicked({ currentTarget: input }: { currentTarget: HTMLInputElement }) {
    attach(room.id, input.files ?? []);
    input.value = "";
  }

  return (
    <div class="composer">
      {completion.isOpen && <Suggestions completion={completion} />}
      <div class="composer-box">
        {draft.quote && (
          <div class="row composer-quote">
            <Quote room={room.id} quote={draft.quote} />
            <IconButton icon={X} label={t.dropQuote} onClick={() => revise(room.id, { quote: undefined })} />
          </div>
        )}
        <Tray room={room.id} />
        <div class="composer-line">
          <input ref={picker} type="file" multiple hidden onChange={onPicked} />
          <IconButton icon={Paperclip} label={t.attach} onClick={() => picker.current?.click()} />
          <TextArea
            field={field}
            value={draft.text}
            aria-label={t.message}
            aria-describedby="composer-hint"
            placeholder={t.messageTo(titleOf(room))}
            onText={onText}
            onKey={onKey}
            onPaste={onPaste}
            onClick={completion.close}
            onBlur={completion.close}
            {...fieldAttributes(completion)}
          />
          <IconButton icon={SendHorizontal} kind="primary" label={t.send} disabled={isBlank(draft)} onClick={submit} />
        </div>
      </div>
      <p class="composer-hint" id="composer-hint">
        <span>
          {answering.length > 0 && <strong>{t.willAnswer(answering.join(" → "))} </strong>}
          {isShared(room) ? answering.length === 0 && t.sharedHint : t.ownHint}
        </span>
        <span class="composer-keys">{t.keysHint}</span>
      </p>
    </div>
  );
}
