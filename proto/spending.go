package proto

import "time"

// ChargePeriod is the time that a [Charge] covers. A day starts with one in every time zone.
const ChargePeriod = 15 * time.Minute

// Charge is what a run has spent on one model in the [ChargePeriod] from At.
type Charge struct {
	At time.Time `json:"at"`
	// Model is the name of an outside agent, if one did the work. It is empty if the device did not say.
	Model string `json:"model,omitempty"`
	Usage Usage  `json:"usage"`
}

// Expense is what one person's runs of one workflow have spent on one model in a day.
type Expense struct {
	// Day is written as 2027-01-31.
	Day      string `json:"day"`
	Workflow string `json:"workflow"`
	Person   string `json:"person"`
	Model    string `json:"model"`
	Usage    Usage  `json:"usage"`
}

// Spending is the body of GET /api/spending.
type Spending struct {
	// Days has every day of the period, oldest first, and Expenses is in the same order.
	Days     []string  `json:"days"`
	Expenses []Expense `json:"expenses"`
}

// Spent is an attempt's usage so far.
type Spent struct {
	Usage
	// Model is the one that the latest part went to.
	Model string `json:"model,omitempty"`
}
