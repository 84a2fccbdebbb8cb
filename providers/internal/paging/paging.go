// Package paging reads the SDK's paginators. A filtered page can be empty and still have a successor.
package paging

import (
	"context"
	"slices"
)

// Paginator is a paginator of any service.
type Paginator[Page, Options any] interface {
	HasMorePages() bool
	NextPage(ctx context.Context, options ...func(*Options)) (Page, error)
}

// All gathers the items of every page.
func All[Page, Options, Item any](ctx context.Context, pages Paginator[Page, Options], items func(Page) []Item) ([]Item, error) {
	var all []Item
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		all = append(all, items(page)...)
	}
	return all, nil
}

// First returns the first item that matches, or nil. It reads no page after the one that has it.
func First[Page, Options, Item any](ctx context.Context, pages Paginator[Page, Options], items func(Page) []Item, matches func(Item) bool) (*Item, error) {
	for pages.HasMorePages() {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return nil, err
		}
		listed := items(page)
		if index := slices.IndexFunc(listed, matches); index >= 0 {
			return &listed[index], nil
		}
	}
	return nil, nil
}
