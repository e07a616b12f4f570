import { Ellipsis, KeyRound, Link2, Link2Off, Pencil, Shield, UserMinus, UserPlus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useViewer } from "../account/viewer";
import { useAction } from "../api/action";
import {
  type SettingsMemberFragment,
  SettingsMembersDocument,
  SettingsRevokeInvitationDocument,
} from "../api/generated";
import { useLive } from "../api/live";
import { Badge } from "../ui/Badge";
import { Button } from "../ui/Button";
import { moment } from "../ui/format";
import { Menu, MenuItem } from "../ui/Menu";
import { Rows, Section } from "../ui/Page";
import { Pending } from "../ui/States";
import { InviteDialog, RemoveDialog, RoleDialog } from "./MemberDialogs";
import { Person } from "./Person";
import { ProfileDialog } from "./ProfileDialog";
import { every, reread } from "./reread";
import { roles } from "./roles";
import { useSignInLink } from "./signInLink";

type Open = { dialog: "invite" } | { dialog: "role" | "profile" | "remove"; member: SettingsMemberFragment };

export function Members(): ReactNode {
  const { actor, isAdmin } = useViewer();
  const query = useLive(SettingsMembersDocument, {}, { every });
  const link = useSignInLink();
  const revokeInvitation = useAction(SettingsRevokeInvitationDocument);
  const [open, setOpen] = useState<Open>();
  const close = (): void => setOpen(undefined);
  const changed = (): Promise<void> => reread(query);
  if (!query.data) return <Pending query={query} />;

  const members = query.data.viewer.workspace.members ?? [];
  const admins = members.filter(({ role }) => role === "ADMIN");
  return (
    <Section
      title="Members"
      hint={isAdmin ? "The people of this workspace." : "The people of this workspace. An admin can invite more."}
      actions={
        isAdmin && (
          <Button variant="primary" icon={UserPlus} onClick={() => setOpen({ dialog: "invite" })}>
            Invite
          </Button>
        )
      }
    >
      <Rows label="Members">
        {members.map((member) => {
          const { user, role, invitation } = member;
          const isYou = user.id === actor.id;
          const isLastAdmin = role === "ADMIN" && admins.length === 1;
          return (
            <li key={user.id}>
              <Person name={user.name} email={user.email} isYou={isYou} />
              {invitation && (
                <Badge tone="amber" title={`Its link works until ${moment(invitation.expiresAt)}.`}>
                  {invitation.resetsPassword ? "Reset pending" : "Invited"}
                </Badge>
              )}
              <Badge title={roles[role].hint}>{roles[role].label}</Badge>
              {isAdmin && (
                <Menu trigger={<Button variant="quiet" small icon={Ellipsis} label={`Actions for ${user.name}`} />}>
                  <MenuItem icon={Link2} onClick={() => link.show(isYou ? undefined : user).then(changed)}>
                    New sign-in link
                  </MenuItem>
                  {!isYou && (
                    <MenuItem icon={KeyRound} onClick={() => link.show(user, true).then(changed)}>
                      Link to reset the password
                    </MenuItem>
                  )}
                  {invitation && (
                    <MenuItem icon={Link2Off} onClick={() => revokeInvitation.run({ userId: user.id }).then(changed)}>
                      Revoke the link
                    </MenuItem>
                  )}
                  <MenuItem icon={Pencil} onClick={() => setOpen({ dialog: "profile", member })}>
                    Change name or email
                  </MenuItem>
                  {!isLastAdmin && (
                    <>
                      <MenuItem icon={Shield} onClick={() => setOpen({ dialog: "role", member })}>
                        Change role
                      </MenuItem>
                      <MenuItem icon={UserMinus} danger onClick={() => setOpen({ dialog: "remove", member })}>
                        Remove
                      </MenuItem>
                    </>
                  )}
                </Menu>
              )}
            </li>
          );
        })}
      </Rows>
      {open?.dialog === "invite" && (
        <InviteDialog
          linking={link.pending}
          onAdded={(user) => link.show(user).then(() => void changed())}
          onClose={close}
        />
      )}
      {open?.dialog === "profile" && <ProfileDialog user={open.member.user} onClose={close} />}
      {open?.dialog === "role" && <RoleDialog member={open.member} onChanged={changed} onClose={close} />}
      {open?.dialog === "remove" && <RemoveDialog member={open.member} onChanged={changed} onClose={close} />}
      {link.dialog}
    </Section>
  );
}
