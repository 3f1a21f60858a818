package broker

import (
	"crypto/subtle"
	"encoding/base64"
	"encoding/json"
	"sync"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/axcrew/axcrew/pairing"
	"github.com/axcrew/axcrew/proto"
)

// door decides who may connect, and to which subjects.
type door struct {
	server *server.Server
	// password is for the gateway's own connections, and never leaves the process.
	password string
	deviceOf func(publicKey string) (proto.DeviceID, bool)

	mu          sync.Mutex
	connections map[uint64]proto.DeviceID
}

// Check implements [server.Authentication].
func (d *door) Check(c server.ClientAuthentication) bool {
	opts := c.GetOpts()
	if subtle.ConstantTimeCompare([]byte(opts.Password), []byte(d.password)) == 1 {
		return d.admit(c, opts.Username, nil)
	}
	signature, err := base64.RawURLEncoding.DecodeString(opts.Sig)
	if err != nil || !pairing.Verify(opts.Nkey, c.GetNonce(), signature) {
		return false
	}
	// Under one lock, a revocation either stops the lookup or finds the connection.
	d.mu.Lock()
	id, known := d.deviceOf(opts.Nkey)
	if known {
		d.connections[c.GetID()] = id
	}
	d.mu.Unlock()
	return known && d.admit(c, deviceAccount, &server.Permissions{
		Publish:   &server.SubjectPermission{Allow: []string{proto.Up(id) + ".>"}},
		Subscribe: &server.SubjectPermission{Allow: []string{proto.Down(id) + ".>"}},
	})
}

func (d *door) admit(c server.ClientAuthentication, accountName string, permissions *server.Permissions) bool {
	account, err := d.server.LookupAccount(accountName)
	if err == nil {
		c.RegisterUser(&server.User{Account: account, Permissions: permissions})
	}
	return err == nil
}

// Disconnect closes a device's connections. Its key must already be refused.
func (b *Broker) Disconnect(id proto.DeviceID) {
	var connections []uint64
	b.door.mu.Lock()
	for connection, holder := range b.door.connections {
		if holder == id {
			connections = append(connections, connection)
		}
	}
	b.door.mu.Unlock()
	for _, connection := range connections {
		_ = b.server.DisconnectClientByID(connection) // it may have just closed
	}
}

// OnDisconnect has notify called whenever a device's connection to this node closes.
func (b *Broker) OnDisconnect(notify func(proto.DeviceID)) (*nats.Subscription, error) {
	return b.system.Subscribe("$SYS.ACCOUNT."+deviceAccount+".DISCONNECT", func(msg *nats.Msg) {
		var event server.DisconnectEventMsg
		if json.Unmarshal(msg.Data, &event) != nil || event.Server.ID != b.server.ID() {
			return
		}
		b.door.mu.Lock()
		id, known := b.door.connections[event.Client.ID]
		delete(b.door.connections, event.Client.ID)
		b.door.mu.Unlock()
		if known {
			notify(id)
		}
	})
}
