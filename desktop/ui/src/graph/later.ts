import { later } from "../parts/later";

export const useGraph = later("graph", () => import("./Graph"));
