package client

import (
	"context"
	"iter"
	"maps"
	"net/url"
	"strconv"

	"github.com/axcrew/axcrew/proto"
)

// largestPage is the most items that the gateway puts on a page.
const largestPage = 10_000

// list yields the items of every page, fetching each as it is reached. An error is the last thing yielded.
// Pages grow, since each can cost the gateway a pass over the whole list.
func list[T any](ctx context.Context, c *Client, path string, first url.Values) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		query := queryOf()
		maps.Copy(query, first)
		for {
			page, err := get[proto.Page[T]](ctx, c, path, query)
			if err != nil {
				yield(*new(T), err)
				return
			}
			for _, item := range page.Items {
				if !yield(item, nil) {
					return
				}
			}
			if page.Next == "" || page.Next == query.Get("cursor") {
				return
			}
			query.Set("cursor", page.Next)
			query.Set("limit", strconv.Itoa(min(max(10*len(page.Items), 100), largestPage)))
		}
	}
}

// Collect returns all the items of a list, or its error.
func Collect[T any](items iter.Seq2[T, error]) ([]T, error) {
	all := []T{}
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		all = append(all, item)
	}
	return all, nil
}
