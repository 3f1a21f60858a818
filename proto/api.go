package proto

import "time"

// Page is a part of a list.
type Page[T any] struct {
	Items []T `json:"items"`
	// Next is the `cursor` of the following page. The last page has none.
	Next string `json:"next,omitempty"`
}

// Status is the body of GET /api/status.
type Status struct {
	Version string `json:"version"`
	// URL is the address that others use.
	URL string `json:"url"`
	// Pin identifies the gateway's certificate. Plain HTTP has none.
	Pin       string    `json:"pin,omitempty"`
	StartedAt time.Time `json:"started_at"`
	// Nodes is absent if the gateway has only one.
	Nodes []Node `json:"nodes,omitempty"`
	// Seq is the latest event's.
	Seq uint64 `json:"seq"`
	// You is who the request's token belongs to.
	You              Actor                `json:"you"`
	Devices          map[DeviceStatus]int `json:"devices"`
	RunsRunning      int                  `json:"runs_running"`
	ApprovalsPending int                  `json:"approvals_pending"`
}

// Node is one process of a gateway that has several.
type Node struct {
	URL    string `json:"url"`
	Leader bool   `json:"leader"`
	// Current is whether it is in touch, and has all the data.
	Current bool `json:"current"`
}
