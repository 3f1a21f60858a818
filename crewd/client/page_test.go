package client

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"testing"

	"github.com/axcrew/axcrew/proto"
)

func TestLongListComesWholeInFewPages(t *testing.T) {
	const total = 25_000
	var sizes []int
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		start, _ := strconv.Atoi(r.FormValue("cursor"))
		limit, err := strconv.Atoi(r.FormValue("limit"))
		if err != nil {
			limit = 100
		}
		var page proto.Page[int]
		for i := start; i < min(start+limit, total); i++ {
			page.Items = append(page.Items, i)
		}
		if sizes = append(sizes, limit); start+limit < total {
			page.Next = strconv.Itoa(start + limit)
		}
		_ = json.NewEncoder(w).Encode(page)
	}))
	defer server.Close()
	c, err := New(Credentials{URL: server.URL, Token: "token"})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	all, err := Collect(list[int](t.Context(), c, "/", nil))
	if err != nil || len(all) != total || !slices.IsSorted(all) || !slices.Equal(sizes, []int{100, 1000, 10_000, 10_000, 10_000}) {
		t.Errorf("got %d items (%v) in pages of %v", len(all), err, sizes)
	}
}
