import {
  Bot,
  Brain,
  ChartColumn,
  GraduationCap,
  Inbox,
  type LucideIcon,
  MessageSquare,
  Workflow,
} from "lucide-react";
import { type ComponentType, lazy } from "react";
import type { Me, Role } from "../api/types.js";
import type { en } from "../i18n/en.js";
import type { Route } from "./route.js";

export interface View {
  /** The first part of its route, and the key of its label under `nav`. */
  readonly id: keyof typeof en.nav;
  readonly icon: LucideIcon;
  /** `g`, then this key, goes to it. */
  readonly shortcut: string;
  /** Who is offered it. The server decides what they get. */
  readonly role?: Role;
  readonly page: ComponentType<Route>;
  /** What it shows when the route has an id, if that is another page. */
  readonly detail?: ComponentType<Route>;
}

/** In the order of the navigation. Each page is fetched when it is first shown. */
export const VIEWS: readonly View[] = [
  {
    id: "ask",
    icon: MessageSquare,
    shortcut: "a",
    role: "requester",
    page: lazy(() => import("../ask/page.js")),
  },
  { id: "inbox", icon: Inbox, shortcut: "i", page: lazy(() => import("../inbox/page.js")) },
  {
    id: "runs",
    icon: Workflow,
    shortcut: "r",
    page: lazy(() => import("../runs/page.js")),
    detail: lazy(() => import("../run/page.js")),
  },
  { id: "agents", icon: Bot, shortcut: "g", page: lazy(() => import("../agents/page.js")) },
  {
    id: "overview",
    icon: ChartColumn,
    shortcut: "o",
    role: "viewer",
    page: lazy(() => import("../overview/page.js")),
  },
  {
    id: "learning",
    icon: GraduationCap,
    shortcut: "l",
    role: "viewer",
    page: lazy(() => import("../learning/page.js")),
  },
  {
    id: "memory",
    icon: Brain,
    shortcut: "m",
    role: "requester",
    page: lazy(() => import("../memory/page.js")),
  },
];

export function viewsFor({ roles }: Me): View[] {
  return VIEWS.filter(({ role }) => !role || roles.includes(role));
}
