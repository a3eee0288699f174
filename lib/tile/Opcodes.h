// The operations of Tile IR that cxo writes.
#pragma once

#include "tile/TileIr.h"

namespace cxo::tile::code {

// clang-format off
inline constexpr Opcode
    AbsF{"absf", 0}, AbsI{"absi", 1}, AddF{"addf", 2}, AddI{"addi", 3}, AndI{"andi", 4},
    Assume{"assume", 6}, Atan2{"atan2", 110}, AtomicCas{"atomic_cas_tko", 7},
    AtomicRmw{"atomic_rmw_tko", 8}, Bitcast{"bitcast", 9}, Broadcast{"broadcast", 11},
    Cat{"cat", 12}, Ceil{"ceil", 13}, CmpF{"cmpf", 14}, CmpI{"cmpi", 15}, Constant{"constant", 16},
    Cos{"cos", 18}, CosH{"cosh", 19}, DivF{"divf", 20}, DivI{"divi", 21}, Exp{"exp", 23},
    Exp2{"exp2", 24}, ExtI{"exti", 37}, Floor{"floor", 39}, Fma{"fma", 40}, FToF{"ftof", 42},
    FToI{"ftoi", 43}, GridSize{"get_num_tile_blocks", 46}, BlockId{"get_tile_block_id", 48},
    IntToPtr{"int_to_ptr", 51}, Iota{"iota", 58}, IToF{"itof", 59}, LoadPtr{"load_ptr_tko", 61},
    Log{"log", 63}, Log2{"log2", 64}, PartitionView{"make_partition_view", 66},
    MakeToken{"make_token", 68}, MaxF{"maxf", 69}, MaxI{"maxi", 70}, MinF{"minf", 71},
    MinI{"mini", 72}, MmaF{"mmaf", 73}, MmaI{"mmai", 74}, MmaScaled{"mmaf_scaled", 114},
    MulF{"mulf", 76}, MulI{"muli", 78}, NegF{"negf", 79}, NegI{"negi", 80}, Offset{"offset", 81},
    OrI{"ori", 82}, Permute{"permute", 83}, Pow{"pow", 84}, PtrToInt{"ptr_to_int", 86},
    PtrToPtr{"ptr_to_ptr", 87}, RemF{"remf", 89}, RemI{"remi", 90}, Reshape{"reshape", 91},
    Rsqrt{"rsqrt", 93}, Select{"select", 95}, ShlI{"shli", 96}, ShrI{"shri", 97}, Sin{"sin", 98},
    SinH{"sinh", 99}, Sqrt{"sqrt", 100}, StorePtr{"store_ptr_tko", 101}, SubF{"subf", 103},
    SubI{"subi", 104}, Tan{"tan", 105}, TanH{"tanh", 106}, TruncI{"trunci", 107},
    Unpack{"unpack", 112}, XorI{"xori", 108};

inline constexpr Opcode
    If{"if", 50, Opcode::Results},
    LoadView{"load_view_tko", 62, Opcode::Results},
    Print{"print_tko", 85, Opcode::Results},
    StoreView{"store_view_tko", 102, Opcode::Results},
    TensorView{"make_tensor_view", 67, Opcode::Results},
    Break{"break", 10, Opcode::ResultsAndOperands},
    Continue{"continue", 17, Opcode::ResultsAndOperands},
    Extract{"extract", 38, Opcode::ResultsAndOperands},
    For{"for", 41, Opcode::ResultsAndOperands},
    JoinTokens{"join_tokens", 60, Opcode::ResultsAndOperands},
    Loop{"loop", 65, Opcode::ResultsAndOperands},
    Reduce{"reduce", 88, Opcode::ResultsAndOperands},
    Return{"return", 92, Opcode::ResultsAndOperands},
    Scan{"scan", 94, Opcode::ResultsAndOperands},
    Yield{"yield", 109, Opcode::ResultsAndOperands};
// clang-format on

enum Rounding : std::uint8_t { NearestEven, Zero, Down, Up, Approximate, Full, IntegerToZero };

/// What precedes an attribute whose kind the operation does not imply.
enum Tag : std::uint8_t {
  IntegerTag = 1,
  FloatTag = 2,
  BoolTag = 3,
  DivByTag = 8,
  DictionaryTag = 10,
  HintsTag = 11,
  BoundedTag = 12,
};

} // namespace cxo::tile::code
