module github.com/axcrew/axcrew

go 1.26
