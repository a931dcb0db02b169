import { localised } from "../../preferences/language";
import { Check } from "../parts/fields";
import { personIdIn, roleIdIn, roomIdIn } from "../parts/ids";
import { useNames } from "../parts/names";
import { ManyPicker } from "../parts/pickers";
import type { Editing } from "./definition";
import { aspects, roles } from "./texts";

const t = localised(
  {
    enabledHint: "A disabled bot takes no work in any room.",
    everyRoom: "In every room",
    roomsHint:
      "For a channel or chat that is not listed, type its id, such as C012AB3CD. A room whose admins have added or removed this bot keeps their choice.",
    anyone: "Anyone may ask it",
    owners: "Only owners and its creator may ask it",
    peopleHint: "For someone on another platform who is not listed, type their id, such as U012AB3CD.",
    rolesHint: "Or the id of a Discord role. Either a role or being listed is enough.",
    approversHint: "They approve its actions in the author's place. Owners always can.",
  },
  {
    enabledHint: "停用的机器人在任何房间都不接受工作。",
    everyRoom: "在所有房间",
    roomsHint: "列表中没有的频道或聊天，请输入其 ID，例如 C012AB3CD。房间管理员所做的添加或移除保持不变。",
    anyone: "所有人都可以使用",
    owners: "仅所有者及其创建者可以使用",
    peopleHint: "列表中没有的其他平台用户，请输入其 ID，例如 U012AB3CD。",
    rolesHint: "也可以是 Discord 身份组的 ID。具有角色或在名单中，满足其一即可。",
    approversHint: "由他们代替发起人审批它的操作。所有者始终可以审批。",
  },
);

export function Access({ value, change, isOnHost }: Editing & { isOnHost: boolean }) {
  const names = useNames(value.people ?? []);
  const isOpen = !value.people && !value.roles;
  return (
    <>
      <Check
        label={aspects.enabled}
        hint={t.enabledHint}
        checked={value.enabled}
        onChange={(enabled) => change({ enabled })}
      />
      <Check label={t.everyRoom} checked={!value.rooms} onChange={(all) => change({ rooms: all ? null : [] })} />
      {value.rooms && (
        <ManyPicker
          label={aspects.rooms}
          hint={t.roomsHint}
          ids={value.rooms}
          name="definition.rooms"
          options={names.roomsById}
          idIn={roomIdIn}
          onChange={(rooms) => change({ rooms })}
        />
      )}
      <Check
        label={isOnHost ? t.owners : t.anyone}
        checked={isOpen}
        onChange={(all) => change({ people: all ? null : [], roles: null })}
      />
      {!isOpen && (
        <div class="console-pair">
          <ManyPicker
            label={aspects.people}
            hint={t.peopleHint}
            ids={value.people ?? []}
            name="definition.people"
            options={names.people}
            idIn={personIdIn}
            onChange={(people) => change({ people })}
          />
          <ManyPicker
            label={aspects.roles}
            hint={t.rolesHint}
            ids={value.roles ?? []}
            name="definition.roles"
            options={{ ...roles }}
            idIn={roleIdIn}
            onChange={(roles) => change({ roles })}
          />
        </div>
      )}
      <Approvers value={value} change={change} />
    </>
  );
}

export function Approvers({ value, change }: Editing) {
  const names = useNames(value.approvers);
  return (
    <ManyPicker
      label={aspects.approvers}
      hint={t.approversHint}
      ids={value.approvers}
      name="definition.approvers"
      options={names.people}
      idIn={personIdIn}
      onChange={(approvers) => change({ approvers })}
    />
  );
}
