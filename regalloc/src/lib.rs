//! Graph-colouring register allocation over an abstract function and register file.
