package client

import "time"

// SetPingInterval shortens the wait for a dead link.
func (c *Client) SetPingInterval(d time.Duration) { c.pingInterval = d }
