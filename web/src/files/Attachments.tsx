import { Download, FileText } from "lucide-preact";
import { useState } from "preact/hooks";
import type { Schemas } from "../api/client";
import { t } from "../texts/chat";
import { byteSize } from "../texts/formats";
import { Dialog } from "../ui/Dialog";
import "./files.css";

/** Formats that cannot hold a script. */
const PREVIEWED = ["image/png", "image/jpeg", "image/gif", "image/webp"];

export function Attachments({ room, message }: { room: string; message: Schemas["Message"] }) {
  if (message.files.length === 0) return null;
  return (
    <div class="files">
      {message.files.map((file) => (
        <Attachment
          key={file.id}
          file={file}
          address={`/api/v1/rooms/${room}/messages/${message.id}/files/${file.id}`}
        />
      ))}
    </div>
  );
}

export function Attachment({ file, address }: { file: Schemas["File"]; address: string }) {
  const [isBroken, setBroken] = useState(false);
  const [isEnlarged, enlarge] = useState(false);
  // With `download`, a browser would not follow the redirect to the bucket's origin. The bucket says "attachment".
  const link = { href: address, target: "_blank", rel: "noopener" };
  // A preview would fetch the file, and so tell its deployment that someone is reading.
  if (PREVIEWED.includes(file.media_type) && !file.is_elsewhere && !isBroken) {
    return (
      <>
        <button type="button" class="preview" title={file.name} onClick={() => enlarge(true)}>
          <img src={address} alt={file.name} loading="lazy" onError={() => setBroken(true)} />
        </button>
        {isEnlarged && (
          <Dialog title={file.name} onClose={() => enlarge(false)}>
            <img class="enlarged" src={address} alt={file.name} />
            <a class="button" {...link}>
              <Download size={16} />
              {t.download}
            </a>
          </Dialog>
        )}
      </>
    );
  }
  return (
    <a class="file" {...link}>
      <FileLabel name={file.name} detail={byteSize(file.size)} />
      <Download size={16} />
    </a>
  );
}

export function FileLabel({ name, detail }: { name: string; detail: string }) {
  return (
    <>
      <FileText class="file-icon" size={20} />
      <span class="file-label grow">
        <bdi class="truncated">{name}</bdi>
        <small>{detail}</small>
      </span>
    </>
  );
}
