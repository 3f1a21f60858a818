// Package peers holds the tests that talk to other people's programs, from npm.
// They have the build tag "peers", and `task test:tagged` installs what they need.
package peers
