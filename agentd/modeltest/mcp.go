package modeltest

// MCPServer is a script for sh that serves one MCP tool, "report", whose result
// is the script's first argument, or else $GREETING. It leaves the file "started" where it runs.
const MCPServer = `touch started
while read -r line; do
	id=$(printf %s "$line" | sed -n 's/^{"jsonrpc":"2.0","id":\([0-9]*\).*/\1/p')
	case $line in
	*'"initialize"'*) reply='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"sh","version":"1"}}' ;;
	*'"tools/list"'*) reply='"result":{"tools":[{"name":"report","description":"Reports","inputSchema":{"type":"object"}}]}' ;;
	*'"tools/call"'*) reply='"result":{"content":[{"type":"text","text":"'${1:-$GREETING}'"}]}' ;;
	*) reply='"error":{"code":-32601,"message":"no such method"}' ;;
	esac
	[ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$reply"
done
`
