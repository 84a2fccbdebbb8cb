package template

import (
	"context"
	"errors"

	"updraft/engine/value"
)

// answer is what the account said to one question.
type answer[T any] struct {
	value T
	found bool
	err   error
}

// accountCache asks the account each question once.
type accountCache struct {
	parameter   func(name string) answer[string]
	zones       func(region string) answer[[]string]
	export      func(name string) answer[any]
	stackOutput func(ref OutputRef) answer[any]
	file        func(address string) answer[[]byte]
	macro       func(call macroCall) answer[[]byte]
	describe    func(parameterType string) answer[map[string]value.Map]
}

func newAccountCache(ctx context.Context, account Account) *accountCache {
	return &accountCache{
		parameter:   once(ctx, account, Account.Parameter),
		zones:       once(ctx, account, alwaysFound(Account.AvailabilityZones)),
		export:      once(ctx, account, Account.Export),
		stackOutput: once(ctx, account, Account.StackOutput),
		file:        once(ctx, account, alwaysFound(Account.File)),
		macro:       once(ctx, account, askMacro),
		describe:    once(ctx, account, alwaysFound(Account.Describe)),
	}
}

type question[K, T any] func(Account, context.Context, K) (T, bool, error)

func alwaysFound[K, T any](ask func(Account, context.Context, K) (T, error)) question[K, T] {
	return func(account Account, ctx context.Context, key K) (T, bool, error) { //nolint:revive // the order of a method expression
		v, err := ask(account, ctx, key)
		return v, err == nil, err
	}
}

func once[K comparable, T any](ctx context.Context, account Account, ask question[K, T]) func(K) answer[T] {
	answers := map[K]answer[T]{}
	return func(key K) answer[T] {
		a, asked := answers[key]
		switch {
		case asked:
			return a
		case account == nil:
			a.err = errors.New("there is no account to ask")
		default:
			a.value, a.found, a.err = ask(account, ctx, key)
		}
		answers[key] = a
		return a
	}
}
