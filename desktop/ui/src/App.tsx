import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { refused } from "./api/call";
import { onDesktop } from "./api/host";
import { readStatus } from "./api/queries";
import { Failure } from "./parts/Page";
import { usePlace } from "./router";
import { Shell } from "./Shell";
import { Gateways } from "./signin/Gateways";
import { Door, Join, SignIn, UseTicket } from "./signin/SignIn";

/** Shows the dashboard to someone who is signed in, and the way in to anyone else. */
export function App(): ReactNode {
  const [page, secret = ""] = usePlace().path;
  const { data, error, isFetched } = useQuery({
    queryKey: ["GET /api/status"],
    queryFn: readStatus,
    refetchInterval: ({ state }) => !state.data && !refused(state.error, "unauthorized") && 2000,
  });
  const signedIn = data !== undefined && !refused(error, "unauthorized");

  if (!isFetched) return null;
  if (page === "signin") return <UseTicket key={secret} ticket={secret} signedIn={signedIn} />;
  if (page === "join") return <Join code={secret} as={signedIn ? data.you : undefined} />;
  if (signedIn) return <Shell />;
  if (onDesktop) {
    return (
      <Door title="Connect to a gateway">
        <Gateways trouble={error} />
      </Door>
    );
  }
  if (refused(error, "unauthorized")) return <SignIn />;
  return (
    <Door title="Reconnecting…">
      <Failure error={error} />
    </Door>
  );
}
