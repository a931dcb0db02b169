import { RotateCw, X } from "lucide-preact";
import { draftOf, revise } from "../state/draft";
import { t } from "../texts/chat";
import { common } from "../texts/common";
import { explain } from "../texts/errors";
import { byteSize } from "../texts/formats";
import { IconButton } from "../ui/Button";
import { FileLabel } from "./Attachments";
import { forgetMissing, missingOf, type Upload, uploadsOf } from "./uploads";

/** The files of a draft, and those that are still on their way. */
export function Tray({ room }: { room: string }) {
  const [{ files }, uploads, missing] = [draftOf(room).value, uploadsOf(room).value, missingOf(room).value];
  if (files.length + uploads.length + missing.length === 0) return null;
  return (
    <ul class="files tray" aria-label={t.attachments}>
      {files.map((file) => (
        <li key={file.id} class="file">
          <FileLabel name={file.name} detail={byteSize(file.size)} />
          <IconButton
            icon={X}
            label={t.removeFile(file.name)}
            onClick={() => revise(room, { files: files.filter((each) => each !== file) })}
          />
        </li>
      ))}
      {[...new Set(missing)].map((name) => (
        <li key={name} class="file failed">
          <FileLabel name={name} detail={t.pickAgain} />
          <IconButton icon={X} label={t.removeFile(name)} onClick={() => forgetMissing(room, name)} />
        </li>
      ))}
      {uploads.map((upload) => (
        <OnItsWay key={upload.id} upload={upload} />
      ))}
    </ul>
  );
}

function OnItsWay({ upload }: { upload: Upload }) {
  const [{ name }, share, error] = [upload.file, upload.share.value, upload.error.value];
  const done = upload.verified.value ? byteSize(upload.file.size) : t.verifying;
  const progress = share < 1 ? `${Math.floor(share * 100)}%` : done;
  return (
    <li class={error ? "file failed" : "file"}>
      <FileLabel name={name} detail={error ? explain(error) : progress} />
      {error ? (
        <IconButton icon={RotateCw} label={common.retry} onClick={() => upload.start()} />
      ) : (
        <progress value={share} aria-label={name} />
      )}
      <IconButton icon={X} label={t.removeFile(name)} onClick={() => upload.remove()} />
    </li>
  );
}
