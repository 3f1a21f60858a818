package repocache

import (
	"testing"

	"github.com/axcrew/axcrew/proto"
)

func TestAnAddressInTheRepositoryGetsTheSecretOnlyOnItsHost(t *testing.T) {
	const web, ssh = "https://forge.example/team/app.git", "git@forge.example:team/app.git"
	for _, c := range []struct {
		from, named, want string
		getsSecret        bool
	}{
		{web, "../lib.git", "https://forge.example/team/lib.git", true},
		{web, "../../other/lib", "https://forge.example/other/lib", true},
		{web, "./inner", web + "/inner", true},
		{web, "git@forge.example:team/lib.git", "https://forge.example/team/lib.git", true},
		{web, "https://FORGE.example:443/lib", "https://FORGE.example:443/lib", true},
		{web, "https://forge.example:8443/lib", "https://forge.example:8443/lib", false},
		{web, "http://forge.example/lib", "http://forge.example/lib", false},
		{web, "https://forge.example@other.example/lib", "https://other.example/lib", false},
		{web, "../../../other.example/lib", "https://other.example/lib", false},
		{web, "git://other.example/lib", "https://other.example/lib", false},
		{ssh, "../lib.git", "git@forge.example:team/lib.git", true},
		{ssh, "../../other/lib.git", "git@forge.example:other/lib.git", true},
		{ssh, "ssh://git@forge.example/team/lib.git", "ssh://git@forge.example/team/lib.git", true},
		{ssh, "https://forge.example/lib", "https://forge.example/lib", false},
		{ssh, "ssh://git@other.example:2222/lib", "https://other.example/lib", false},
		{"/srv/git/app", "../lib", "/srv/git/lib", false},
	} {
		login := Login{For: c.from}
		if c.from[0] != '/' {
			login.Secret = "secret"
		}
		got := Remote{URL: c.from, Login: login}.Named(c.named)
		u, err := proto.ParseRemote(got.URL)
		if err != nil || got.URL != c.want || login.at(u) != "" != c.getsSecret {
			t.Errorf("%s in %s is %s (%v), want %s, with the secret: %t", c.named, c.from, got.URL, err, c.want, c.getsSecret)
		}
	}
}

func TestAPrivateKeyIsNeverAPassword(t *testing.T) {
	const address = "https://forge.example/app"
	u, _ := proto.ParseRemote(address)
	if _, password, err := (Login{For: address, Secret: "-----BEGIN OPENSSH PRIVATE KEY-----\n"}).password(u); err == nil || password != "" {
		t.Errorf("got %q, %v", password, err)
	}
}
